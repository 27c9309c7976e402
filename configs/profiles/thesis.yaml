# The published settings and corpora. The models are full size already; docs/thesis.md explains the notes.
translit:
  data: {names: irvine}
  systems:
    # Table 2. It gives no unit; tokens are assumed.
    "ru/transformer*": {batch_size: 4096}
    "fa/transformer*": {batch_size: 1024}
    "uk/transformer*": {batch_size: 1024}
    "ar/transformer*": {batch_size: 1024}
    "ko/transformer*": {batch_size: 1024}
    "he/transformer*": {batch_size: 1024}
    "bg/transformer*": {batch_size: 512}
    "sr/transformer*": {batch_size: 512}
    "el/transformer*": {batch_size: 512}
    "be/transformer*": {batch_size: 256}
    "ka/transformer*": {batch_size: 256}
    "mk/transformer*": {batch_size: 128}
    "be-x-old/transformer*": {batch_size: 128}
  notes:
    - &nfc "Deviation: text is put in Unicode NFC; the thesis applied no normalization."
    - &dev "Assumed: checkpoints are chosen on dev."
    - &beam "Deviation: Transformers decode with CTranslate2's beam search, unless decoding.engine is opennmt."
    - &bf16 "Deviation: on a GPU that has bf16, LSTMs and Transformers train in it, unless precision is fp32."
    - "Assumed: a seeded random split, cased names, batch sizes in tokens, and 2 batches an update."

translation:
  data: {train: wmt14, dev: newstest2013, test: newstest2014}
  notes:
    - *nfc
    - *dev
    - *beam
    - *bf16
    - &update "Assumed: the Transformer takes 8 batches an update."

speech-cascade:
  data: &speech
    asr_train: tedlium2  # with its own dev, test and LM text
    mt_train: [wmt14, iwslt17]
    mt_dev: newstest2013
    mt_test: newstest2014
    test: {tst2013: iwslt-tst2013, tst2015: iwslt-tst2015}
  notes:
    - *nfc
    - *dev
    - *beam
    - *bf16
    - *update
    - "Deviation: ESPnet2 replaces ESPnet1, so weights start from Xavier's values, and there are no pitch features and no decay of Adadelta's epsilon."
    - "Deviation: Whisper stands in for IMS-Speech."
    - "Assumed: TED-LIUM's own LM text, and the IWSLT organisers' segments, resegmented by talk for scoring."

translit-tuned:
  data: {names: irvine}
  notes: [&untried "These full-size tuned settings have not been run by their authors."]

translation-tuned:
  data: {train: wmt14, dev: newstest2013, test: newstest2014}
  notes: [*untried]

translation-study:
  data: {train: multi30k}
  notes: [*untried]

translation-low-resource:
  data: {train: multi30k}
  notes: [*untried]

speech-cascade-tuned:
  data: *speech  # TED-LIUM has no translations, so `direct` and `final` wait for other asr_train and asr_dev
  notes: [*untried]

translation-multilingual:
  data: {train: multi30k}
  notes: [*untried]
