# FORWARD
from labelspace.formats.numbers import read_numbers as read_numbers
