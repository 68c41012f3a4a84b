"""The bundled plugins. They load by entry point and use only the public API, like anyone's."""
