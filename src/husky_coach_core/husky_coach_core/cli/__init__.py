"""The `husky-coach` command. Each subcommand imports what it needs when it runs, so that help is instant."""
