name: Ralph
on: workflow_dispatch

permissions:
  contents: write

concurrency: ralph

env:
  RALPH_PACKAGE: ${{ vars.RALPH_PACKAGE }}

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    outputs:
      stories: ${{ steps.ready.outputs.stories }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Install Ralph
        run: npm install -g "$RALPH_PACKAGE"
      - id: ready
        name: List the ready stories
        run: |
          ids=$(ralph plan --ready --json | node -p 'JSON.stringify(JSON.parse(fs.readFileSync(0)).map(s => s.id))')
          echo "stories=$ids" >> "$GITHUB_OUTPUT"

  story:
    needs: plan
    if: needs.plan.outputs.stories != '[]'
    runs-on: ubuntu-latest
    # Longer than --max-time, so that there is time to push.
    timeout-minutes: 80
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        story: ${{ fromJSON(needs.plan.outputs.stories) }}
    env:
      STORY: ${{ matrix.story }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Install Ralph
        run: npm install -g "$RALPH_PACKAGE"
      - name: Install the agent
        run: npm install -g @anthropic-ai/claude-code
      - name: Install the project's dependencies
        run: npm ci
      - name: Work on the story
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          ralph run --prd prd.json --story "$STORY" --verify "npm test" --max-cost 10 --max-time 1h \
            --worktree --branch "ralph-story/$STORY"
      - name: Push its work, finished or not
        if: always()
        run: git push origin "refs/heads/ralph*:refs/heads/run-$GITHUB_RUN_NUMBER-$GITHUB_RUN_ATTEMPT/ralph*"
      - name: Report
        if: always()
        run: ralph report --markdown >> "$GITHUB_STEP_SUMMARY"
