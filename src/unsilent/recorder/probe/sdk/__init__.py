"""What a program calls as `unsilent.record` and the like. `docs/sdk.md` is its manual."""
