"""The defaults and checks of public arguments, and the messages that name them."""
