"""Small agents that fail, each with `--mended` for its twin. They are run as scripts, under `unsilent run`."""
