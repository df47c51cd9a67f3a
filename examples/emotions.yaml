# GoEmotions and XED, as their authors distribute them. docs/benchmarks.md says where to get them.
name: emotions
modality: text
datasets:
  - name: goemotions
    path:
      train: ../../shared/data/goemotions/train.tsv
      dev: ../../shared/data/goemotions/dev.tsv
      test: ../../shared/data/goemotions/test.tsv
    columns: [text, labels, id]
    sample: text
    labels: {emotion: labels}
    label_separator: ","
    label_names: ../../shared/data/goemotions/labels.txt
  - name: xed
    path:
      - {path: ../../shared/data/xed/en-annotated.tsv, columns: [text, labels]}
      - {path: ../../shared/data/xed/neu_en.txt, columns: [labels, text]}
    sample: text
    labels: {emotion: labels}
    label_separator: ","
    label_names:
      {1: anger, 2: anticipation, 3: disgust, 4: fear, 5: joy, 6: sadness, 7: surprise, 8: trust, 9: neutral}
