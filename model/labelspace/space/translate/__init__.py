"""How the labels of one taxonomy become those of another."""
