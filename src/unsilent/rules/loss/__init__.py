"""Records, text or output cut, at any stage."""
