# FORWARD
from labelspace.config.text_files import read_text as read_text
