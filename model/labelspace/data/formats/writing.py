# FORWARD
from labelspace.formats.writing import OUTPUT_SUFFIXES as OUTPUT_SUFFIXES
from labelspace.formats.writing import RowWriter as RowWriter
from labelspace.formats.writing import check_output as check_output
from labelspace.formats.writing import rejected_path as rejected_path
