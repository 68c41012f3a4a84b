"""The bundled wrappers. Each is a control: it misbehaves on purpose, to show that a
detector fires.
"""
