"""The gateway and the OTLP receiver: one process on one port."""
