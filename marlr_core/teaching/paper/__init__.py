"""The experiments of Jaeger (2006), recomputed: one module each, drawn by `figures`."""
