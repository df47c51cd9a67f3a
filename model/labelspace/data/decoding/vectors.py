# FORWARD
from labelspace.modalities.decoding.vectors import read_numbers as read_numbers
