"""The bundled detectors. Each is one clause of the gate."""
