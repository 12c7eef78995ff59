"""Recording a program. `probe` and `inject` run inside it; the rest runs beside it."""
