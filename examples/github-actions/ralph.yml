name: Ralph
on: workflow_dispatch

permissions:
  contents: write
  issues: write
  pull-requests: write
  actions: read
  checks: read
  statuses: read

concurrency: ralph

env:
  RALPH_PACKAGE: ${{ vars.RALPH_PACKAGE }}

jobs:
  queue:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      issues: ${{ steps.labelled.outputs.issues }}
    steps:
      - id: labelled
        name: List the labelled issues
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          issues=$(gh api "repos/$GITHUB_REPOSITORY/issues?labels=ralph&per_page=100" \
            --jq 'map(select(.pull_request | not) | .number) | tojson')
          echo "issues=$issues" >> "$GITHUB_OUTPUT"

  issue:
    needs: queue
    if: needs.queue.outputs.issues != '[]'
    runs-on: ubuntu-latest
    # Longer than --max-time and four waits for CI.
    timeout-minutes: 200
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        issue: ${{ fromJSON(needs.queue.outputs.issues) }}
    env:
      ISSUE: ${{ matrix.issue }}
    steps:
      - name: Take it off the queue
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method DELETE --silent "repos/$GITHUB_REPOSITORY/issues/$ISSUE/labels/ralph"
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          token: ${{ secrets.RALPH_TOKEN || github.token }}
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Install Ralph
        run: npm install -g "$RALPH_PACKAGE"
      - name: Install the agent
        run: npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code
      - name: Install the project's dependencies
        run: npm ci
      - name: Work on the issue
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ secrets.RALPH_TOKEN || github.token }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          ralph run "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/issues/$ISSUE" --verify "npm test" \
            --max-cost 10 --max-time 1h --worktree --ci
      - name: Report
        if: always()
        run: ralph report --markdown >> "$GITHUB_STEP_SUMMARY"
