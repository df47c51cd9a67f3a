# Ellipses labelled in three columns and rows (AP), and squares in five (HP).
# Draw them first: labelspace generate sprites -o examples/sprites
name: sprites
modality: image
attributes:
  x: {axes: 1}
  y: {axes: 1}
datasets:
  - name: ellipses
    path: sprites/ellipses/labels.csv
    sample: file
    split: split
    taxonomy: ap
    labels: {x: column, y: row}
  - name: squares
    path: sprites/squares/labels.csv
    sample: file
    split: split
    taxonomy: hp
    labels: {x: column, y: row}
