"""The `marlr` command. Heavy imports wait inside each `run`, so that `--help` is instant."""
