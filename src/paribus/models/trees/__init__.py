"""The forest format, and the way into it from what a library's reader gives."""
