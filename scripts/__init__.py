"""The `chunker` command, one thin module a command. It is installed as `chunker_cli`."""
