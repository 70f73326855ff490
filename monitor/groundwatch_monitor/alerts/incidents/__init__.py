"""Groups alerts into incidents, and explains them."""
