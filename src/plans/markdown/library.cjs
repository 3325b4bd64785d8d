// CommonJS, so that the library is there at once when it is needed, and is loaded only then.
module.exports = () => require("markdown-it");
