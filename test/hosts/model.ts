import { createServer } from "node:http";
import { protocolOf } from "./protocols.ts";

/**
 * A model on loopback that follows a script: a list of replies, the last repeating, or a function of
 * the request. A reply is text, or { text, bash, tool, input, delay }, or { status, message, headers }.
 */
export async function scriptedModel(script) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const chunks = [];
    for await (const chunk of incoming) chunks.push(chunk);
    const protocol = protocolOf(incoming.url);
    if (!protocol) return response.writeHead(404).end("{}");
    const body = JSON.parse(Buffer.concat(chunks).toString());
    const request = { body, index: requests.length, text: strings(body).join("\n"), ...protocol.read(body) };
    let reply = "A title";
    if (!request.aside) {
      requests.push(request);
      reply = Array.isArray(script) ? (script[request.index] ?? script.at(-1)) : await script(request);
    }
    if (typeof reply === "string") reply = { text: reply };
    if (reply.delay) await new Promise((done) => setTimeout(done, reply.delay).unref());
    if (reply.status) {
      const error = {
        type: reply.type ?? "api_error",
        code: reply.code ?? reply.status,
        message: reply.message ?? "Scripted",
      };
      response.writeHead(reply.status, { "content-type": "application/json", ...reply.headers });
      return response.end(JSON.stringify({ type: "error", error }));
    }
    response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
    for (const event of protocol.write(reply, `${process.hrtime.bigint()}`, body)) {
      const data = typeof event === "string" ? event : JSON.stringify(event);
      response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${data}\n\n`);
    }
    response.end();
  });
  await new Promise((done) => server.listen(0, "127.0.0.1", done));
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}

export function strings(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(strings) : [];
}
