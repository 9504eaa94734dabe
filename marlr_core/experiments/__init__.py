"""The experiments of Jaeger (2006), recomputed."""
