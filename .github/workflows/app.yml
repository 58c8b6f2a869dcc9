# Publishes the phone app on GitHub Pages. First set Settings > Pages > Source to "GitHub Actions".
name: Publish the app

on:
  workflow_dispatch:
    inputs:
      games:
        description: Built-in games and rule files of this repository, with spaces between them
        default: marbles farkle ten-thousand zilch pig yahtzee
      name:
        description: What the app is called on a phone
        default: Oddsmith

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: pip install .
      - name: Export
        env:
          GAMES: ${{ inputs.games }}
          NAME: ${{ inputs.name }}
        run: |
          read -ra games <<< "$GAMES"
          oddsmith app "${games[@]}" --name "$NAME" -o "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site
      - id: deploy
        uses: actions/deploy-pages@v4
