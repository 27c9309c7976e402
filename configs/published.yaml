# Published figures, not ours. The numbers of the tables are the thesis' own.
citation: "Truong Thinh Nguyen, Machine Translation with Transformers, master thesis, University of Stuttgart, 2019"

# Tables 1 to 5. tfal is the system of Irvine et al. (2010); lstm_ed is mean edit distance; all other scores are NED.
name_columns: [language, pairs, batch, tfal, lstm_ed, lstm, transformer-baseline, transformer-a, transformer-b,
               transformer-c, transformer-d, transformer-e]
names:
  ru: [Russian, 229680, 4096, 13.8, 1.83, 9.93, 4.92, 11.47, 10.44, 6.27, 28.02, 22.28]
  fa: [Farsi, 92295, 1024, 24, 0.78, 4.89, 7.33, 4.48, 4.53, 24.98, 42.16, 46.58]
  uk: [Ukrainian, 75054, 1024, 14.8, 1.08, 6.43, 6.42, 8.31, 8.05, 8.24, 31.89, 24.54]
  ar: [Arabic, 59356, 1024, 22, 1.37, 8.62, 8.76, 8.6, 8.26, 12.19, 21.75, 42.71]
  ko: [Korean, 56865, 1024, 21.5, 1.54, 10.24, 12.32, 9.48, 11.67, 11.47, 21.98, 21.47]
  he: [Hebrew, 51887, 1024, 24.7, 0.75, 4.79, 4.65, 4.38, 4.49, 4.48, 45.67, 41.44]
  bg: [Bulgarian, 41767, 512, 14.9, 1.1, 7.43, 10.36, 7.22, 6.81, 7.14, 30.45, 20.77]
  sr: [Serbian, 28198, 512, 16.2, 0.92, 5.33, 8.15, 8.2, 7.9, 7.63, 25.12, 15.52]
  el: [Greek, 24755, 512, 15.8, 1.6, 8.86, 13.01, 8.01, 7.13, 11.51, 16.37, 22.39]
  be: [Belarusian, 19807, 256, 18.5, 1.61, 9.95, 50.34, 8.86, 8.92, 19.14, 39.27, 26.1]
  ka: [Georgian, 16466, 256, 14.2, 1.09, 7.5, 16.02, 7.85, 16.36, 15.11, 41.48, 20.51]
  mk: [Macedonian, 10227, 128, 14.9, 2.14, 12.92, 87.71, 20.3, 8.62, 8.47, 31.45, 18.18]
  be-x-old: [Old-Belarusian, 9752, 128, 19, 1.9, 11.92, 163.24, 20.53, 9.91, 10.21, 32.47, 19.85]

# By system, then split.
translation:  # Table 6: tokenized BLEU on newstest2014
  lstm: {test: 22.21}
  blstm: {test: 23.37}
  transformer: {test: 25.17}
recognition:  # Table 8: WER on TED-LIUM 2. The whisper and transcripts columns show IMS-Speech's figure.
  asr: {dev: 19.4, test: 18.2}
  ims: {test: 7.3}
asr_like:  # Table 9: tokenized BLEU on newstest2013 and newstest2014
  blstm: {dev: 17.00, test: 16.66}
  transformer: {dev: 20.24, test: 20.40}
cascade:  # Table 11: tokenized BLEU
  baseline: {tst2013: 13.73}
  asr+blstm: {tst2013: 12.52, tst2015: 12.80}
  asr+transformer: {tst2013: 15.17, tst2015: 15.16}
  ims+blstm: {tst2013: 16.02, tst2015: 15.91}
  ims+transformer: {tst2013: 19.19, tst2015: 19.42}
