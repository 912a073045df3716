"""What the class report says. None of it changes a mark."""
