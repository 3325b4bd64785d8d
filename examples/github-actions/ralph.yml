name: Ralph
on: workflow_dispatch

permissions:
  contents: write

env:
  RALPH_PACKAGE: ${{ vars.RALPH_PACKAGE }}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      stories: ${{ steps.ready.outputs.stories }}
    steps:
      - uses: actions/checkout@v4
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
    strategy:
      fail-fast: false
      matrix:
        story: ${{ fromJSON(needs.plan.outputs.stories) }}
    env:
      STORY: ${{ matrix.story }}
    steps:
      - uses: actions/checkout@v4
      - name: Install Ralph
        run: npm install -g "$RALPH_PACKAGE"
      - name: Install the agent
        run: npm install -g @anthropic-ai/claude-code
      - name: Work on the story
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          ralph run --prd prd.json --story "$STORY" --verify "npm test" --max-cost 10 --max-time 1h
      - name: Push it
        run: git push origin "HEAD:refs/heads/ralph-story/$STORY"
      - name: Report
        if: always()
        run: ralph report --markdown >> "$GITHUB_STEP_SUMMARY"
