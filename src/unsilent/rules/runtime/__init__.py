"""The process itself: crashes, signals and memory."""
