# Corpora that recipes can name. docs/data.md explains the keys. `counts` are published figures.

irvine:
  kind: names
  licence: from Wikipedia (CC BY-SA); the release states none of its own
  citation: Irvine, Callison-Burch and Klementiev 2010, Transliterating from All Languages
  files:
    - urls:
        - http://www.clsp.jhu.edu/~anni/data/wikipedia_names
        - http://www.cis.upenn.edu/~ccb/data/transliteration/wikipedia_names.gz
  parts: {all: "wikipedia_names*"}
  languages: [ru, fa, uk, ar, ko, he, bg, sr, el, be, ka, mk, be-x-old]
  any_pair: true
  counts:  # the thesis' Table 1
    ru: 229680
    fa: 92295
    uk: 75054
    ar: 59356
    ko: 56865
    he: 51887
    bg: 41767
    sr: 28198
    el: 24755
    be: 19807
    ka: 16466
    mk: 10227
    be-x-old: 9752

merhav-ash:
  kind: names
  licence: CC0
  citation: Merhav and Ash 2018, Design Challenges in Named Entity Transliteration
  parts: {train: ., dev: ., test: .}
  languages: [ru, ar, he, ko]
  on_request: [ja]
  files:
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_russian_64"]
      size: 3178543
      checksum: sha256:bffa05e0fa904af1b10de07644fc87b0eae19308ae31cd6e34cd2732b5b2ac8f
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_russian_16"]
      size: 797498
      checksum: sha256:3003b66e4a5c49b2bdf9cf9a8c4f26941066215db60966be31a23669a9d04a3b
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_russian_20"]
      size: 995261
      checksum: sha256:0b3f16caf82a6e27e516206c226bd0ae615ae86e4785e750ae4047e38ef8595c
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_arabic_64"]
      size: 1143633
      checksum: sha256:28b29365f362c4a210aeddcb8bd7cecadf6bf6306eeb923c1f64cb26d2e54d61
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_arabic_16"]
      size: 286540
      checksum: sha256:a6882d99c4caa116517254a5806d39953c598d3d324d73b9eac1aaf9638d61d6
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_arabic_20"]
      size: 358313
      checksum: sha256:e4f569b35b034fe2eca5368d76afa750e83c9a8038ab9c6efd9290aa39f6fc8f
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_hebrew_64"]
      size: 850054
      checksum: sha256:9ae945d819414b49a056c967cc108fc3643d31daec7d2ae6b589af80fa832174
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_hebrew_16"]
      size: 214350
      checksum: sha256:4511043a81583522101e5ab4f92162c41d17265ccb46ba598605d5a6c55ff1a3
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_hebrew_20"]
      size: 265724
      checksum: sha256:5eb40b57efda91749cd8fe0efacb6ac5981c16998a044d0c7c65c0047e9fa8c9
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_korean_64"]
      size: 598901
      checksum: sha256:1b108a39b399de4e63c46f37ae5057f53f674b8004d8758292588264864f52c3
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_korean_16"]
      size: 148764
      checksum: sha256:87ce88c31184be2a06a45d4e68e7d567017e897e743fbd6f67984a69c5bb162e
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_korean_20"]
      size: 187342
      checksum: sha256:3adfc1fad68eba45c96693cf113d91307d55d2a4a49713c28d24d3aedd720037
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_katakana_64"]
      language: ja
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_katakana_16"]
      language: ja
    - urls: ["https://raw.githubusercontent.com/steveash/NETransliteration-COLING2018/5d5f59e561ecea45a6d3602121e1049baa7a76c3/data/wd_katakana_20"]
      language: ja

wmt14:
  kind: parallel
  licence: &wmt free for research; see the WMT14 translation task
  citation: &wmt14 Bojar et al. 2014, Findings of the 2014 Workshop on Statistical Machine Translation
  includes: [europarl-v7, commoncrawl, news-commentary-v9]
  counts: {all: 4500000}  # published as 4.5 million, and compared to two digits

europarl-v7:
  kind: parallel
  languages: [en, de]
  licence: *wmt
  citation: Koehn 2005, Europarl
  files:
    - urls: ["http://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz"]
      size: 657632379
      checksum: sha256:0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
  unpack: [training/europarl-v7.de-en.*]
  parts: {all: training/europarl-v7.de-en}

commoncrawl:
  kind: parallel
  languages: [en, de]
  licence: *wmt
  citation: Smith et al. 2013, Dirt Cheap Web-Scale Parallel Text from the Common Crawl
  files:
    - urls: ["http://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz"]
      size: 918311367
      checksum: sha256:c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
  unpack: [commoncrawl.de-en.en, commoncrawl.de-en.de]
  parts: {all: commoncrawl.de-en}

news-commentary-v9:
  kind: parallel
  languages: [en, de]
  licence: *wmt
  citation: *wmt14
  files:
    - urls: ["http://www.statmt.org/wmt14/training-parallel-nc-v9.tgz"]
      size: 80418416
      checksum: sha256:cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485
  unpack: [training/news-commentary-v9.de-en.*]
  parts: {all: training/news-commentary-v9.de-en}

newstest2013:
  kind: parallel
  languages: [en, de]
  licence: *wmt
  citation: Bojar et al. 2013, Findings of the 2013 Workshop on Statistical Machine Translation
  files:
    - urls: ["https://statmt.org/wmt13/test.tgz"]
      checksum: md5:48eca5d02f637af44e85186847141f67
  unpack: [test/newstest2013-src.en.sgm, test/newstest2013-src.de.sgm]
  parts: {all: test/newstest2013}
  counts: {all: 3000}

newstest2014:
  kind: parallel
  languages: [en, de]
  licence: *wmt
  citation: *wmt14
  files:
    - urls: ["https://statmt.org/wmt14/test-filtered.tgz"]
      checksum: md5:84c597844c1542e29c2aff23aaee4310
  unpack: [test/newstest2014-deen-src.en.sgm, test/newstest2014-deen-ref.de.sgm]
  parts: {all: test/newstest2014-deen}
  counts: {all: 2737}

iwslt17:
  kind: parallel
  languages: [en, de]
  licence: CC BY-NC-ND (TED)
  citation: Cettolo, Girardi and Federico 2012, WIT3
  files:
    - urls: ["https://raw.githubusercontent.com/hlt-mt/WIT3/master/archive/2017-01-trnted/texts/en/de/en-de.tgz"]
      checksum: md5:d8a32cfc002a4f12b17429cfa78050e6
  unpack: [en-de/train.tags.en-de.*]
  parts: {all: en-de/train.tags.en-de}
  deviation: "Deviation: IWSLT's 2017 training text stands in for that of 2018."

multi30k:
  kind: parallel
  languages: [en, de, fr]
  licence: non-commercial research
  citation: Elliott, Frank, Sima'an and Specia 2016, Multi30K
  parts: {train: train, dev: val, test: test_2016_flickr}
  counts: {train: 29000, dev: 1014, test: 1000}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.en.gz"]
      language: en
      size: 568929
      checksum: sha256:d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.de.gz"]
      language: de
      size: 637044
      checksum: sha256:726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz"]
      language: en
      size: 21650
      checksum: sha256:14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.de.gz"]
      language: de
      size: 24681
      checksum: sha256:f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz"]
      language: en
      size: 21077
      checksum: sha256:611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.de.gz"]
      language: de
      size: 22890
      checksum: sha256:9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.fr.gz"]
      language: fr
      size: 604242
      checksum: sha256:622e75069e9f4c577425c4f277116ce66e63a2401c0a2312d90073cb12379a3c
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.fr.gz"]
      language: fr
      size: 23001
      checksum: sha256:ca3106f1a72390591d25f6c45cb4cd39dec4cd3f123e099748a3ce5256c160e9
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.fr.gz"]
      language: fr
      size: 22310
      checksum: sha256:6d326e188d259fb1d04ac19eae3af956559b3a0b93d7635e56c90987c40c8b90

multi30k-tok:  # the official lower-cased, tokenized form
  kind: parallel
  languages: [en, de]
  licence: non-commercial research
  citation: Elliott, Frank, Sima'an and Specia 2016, Multi30K
  parts: {train: train.lc.norm.tok, dev: val.lc.norm.tok, test: test_2016_flickr.lc.norm.tok}
  counts: {train: 29000, dev: 1014, test: 1000}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/train.lc.norm.tok.en"]
      size: 1837696
      checksum: sha256:08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/train.lc.norm.tok.de"]
      size: 2150008
      checksum: sha256:cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/val.lc.norm.tok.en"]
      size: 64608
      checksum: sha256:46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/val.lc.norm.tok.de"]
      size: 77273
      checksum: sha256:97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2016_flickr.lc.norm.tok.en"]
      size: 63307
      checksum: sha256:5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/tok/test_2016_flickr.lc.norm.tok.de"]
      size: 71917
      checksum: sha256:c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4

multi30k-captions:  # further German captions of the training images, in the form of multi30k-tok
  kind: text
  licence: non-commercial research
  citation: Elliott, Frank, Sima'an and Specia 2016, Multi30K
  includes: [multi30k-captions-1, multi30k-captions-2, multi30k-captions-3, multi30k-captions-4, multi30k-captions-5]

multi30k-captions-1: &captions
  kind: text
  languages: [de]
  licence: non-commercial research
  citation: Elliott, Frank, Sima'an and Specia 2016, Multi30K
  parts: {all: train.lc.norm.tok.1.de}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/tok/train.lc.norm.tok.1.de"]

multi30k-captions-2:
  <<: *captions
  parts: {all: train.lc.norm.tok.2.de}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/tok/train.lc.norm.tok.2.de"]

multi30k-captions-3:
  <<: *captions
  parts: {all: train.lc.norm.tok.3.de}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/tok/train.lc.norm.tok.3.de"]

multi30k-captions-4:
  <<: *captions
  parts: {all: train.lc.norm.tok.4.de}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/tok/train.lc.norm.tok.4.de"]

multi30k-captions-5:
  <<: *captions
  parts: {all: train.lc.norm.tok.5.de}
  files:
    - urls: ["https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task2/tok/train.lc.norm.tok.5.de"]

americasnlp:
  kind: parallel
  languages: [es, aym]
  licence: those of its sources, among them Global Voices
  citation: Mager et al. 2021, Findings of the AmericasNLP 2021 Shared Task on Open Machine Translation
  parts: {train: train, dev: dev, test: test}
  counts: {train: 6531, dev: 996, test: 1003}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/train.es"]
      size: 804717
      checksum: sha256:6063e43a36c93afa7f703a33318f1476c68554fbac56dc07f2e4bc805eaac678
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/train.aym"]
      size: 750902
      checksum: sha256:42235fe66489bb6314bd1019e02d9b8d382e6c7f651298f0a1c8e4011a6714b9
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/dev.es"]
      size: 65632
      checksum: sha256:4b5a11e297c59831859b0675740b3130f7db1af7c148d30bebd0101ae9abe1f2
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/aymara-spanish/dev.aym"]
      size: 62116
      checksum: sha256:e1afd18536fb1a66612f4dbf5acea4fc71d527a0621c0e339734cafcce46ae0c
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.aym"]
      size: 60626
      checksum: sha256:33cc5bd82230eb40d3fd30bbcf58c3f1cc4689e61f4cff0df0c22f8b439db5a3

# A recipe with a list of targets names these as "americasnlp-{target}".
americasnlp-aym:
  kind: parallel
  licence: those of its sources, among them Global Voices
  citation: &americasnlp Mager et al. 2021, Findings of the AmericasNLP 2021 Shared Task on Open Machine Translation
  includes: [americasnlp]

americasnlp-bzd:
  kind: parallel
  languages: [es, bzd]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/train.es"]
      size: 262099
      checksum: sha256:65210214c8bfca708e1d037491b6fd9b4babbf0df54752ba47e4aaac9f2908c5
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/train.bzd"]
      size: 252955
      checksum: sha256:22f1a52e3300d1565d455e6fd8c2f0a381709009123695117b16946cfbe7e783
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/dev.es"]
      size: 65632
      checksum: sha256:4a93dac5d011718aae4b8dd5c17db8b1f17366d829a7d9590ca9ac953794b378
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/bribri-spanish/dev.bzd"]
      size: 75397
      checksum: sha256:14b36cbe80e4ef61a8939496675c08cc7ae22c73392fea765cf4bbe4f6de9b14
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.bzd"]
      size: 67065
      checksum: sha256:92c5124ecbe68be653e51aa91c5375c9baa1ea4e026a37396e07b87cbe6fdea2

americasnlp-cni:
  kind: parallel
  languages: [es, cni]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/train.es"]
      size: 291998
      checksum: sha256:d86a5aecc2b9ea0e1ac684cb1984d8fb6420482c8d750d3ed58d04739348002e
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/train.cni"]
      size: 262217
      checksum: sha256:dd528a5b61284dde62d1c957a8e7bdbad296f40cb9ed128b592e5aaa9bdf6d84
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/dev.es"]
      size: 56379
      checksum: sha256:5ea9455bee5e67f56db261a7969cf410a8f833305afc669cc6d5ee39ef7b10d3
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/ashaninka-spanish/dev.cni"]
      size: 59604
      checksum: sha256:90c85ba9bee92e3ff871e3128a6d2f376387978d108538f552d87874b9f35161
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.cni"]
      size: 61772
      checksum: sha256:9927b2daa5a4d607945cfed06bfd83a83517fa455af31d0753e911d9a0a1e004

americasnlp-gn:
  kind: parallel
  languages: [es, gn]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/train.es"]
      size: 3821855
      checksum: sha256:6e32965d6959230c5b4caa3866301241d45b3d414de086b5d8072eccaa80faff
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/train.gn"]
      size: 3330290
      checksum: sha256:26b918183bf3129ed930eb59c1fbeec7e82326ad7e6b90ac9cd3c1d48b751c4b
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/dev.es"]
      size: 65631
      checksum: sha256:4500fc904aaa18850f0a5d80d3907ad6451e69ed9f3e10515ca2143a3d9689e5
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/guarani-spanish/dev.gn"]
      size: 59758
      checksum: sha256:3945ada591b651de1b7f5c202b717949ca5fe8bfad4223fe2ce4b51a276b37fc
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.gn"]
      size: 52101
      checksum: sha256:7d8ed9b0a3382ad22dc88a1858e21f8f28264a19d6f87aca5ae631756618c03a

americasnlp-nah:
  kind: parallel
  languages: [es, nah]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/train.es"]
      size: 2480418
      checksum: sha256:66625048d2c5c4bef3adda1b6ae9986e585469b0f5c6e1a7274fad2e10707c3a
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/train.nah"]
      size: 2348518
      checksum: sha256:f41df0f2227eca674cac761e0926ac5e0fd1449ee70022a698e0cb0a0f9ea3d2
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/dev.es"]
      size: 36502
      checksum: sha256:afa6a92c63c2d80282fae18124aea8ac238528f7da0149363a69b1caa329182d
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/nahuatl-spanish/dev.nah"]
      size: 35762
      checksum: sha256:44a5b439a483d31ab66e6589bf6612d4f84754535c363b0f7af111675fa05bae
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.nah"]
      size: 54159
      checksum: sha256:d3b7c47278a8a646a8359137f6297d3da64687553594ced242f43a96c35b6130

americasnlp-oto:
  kind: parallel
  languages: [es, oto]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/h%C3%B1%C3%A4h%C3%B1u-spanish/train.es"]
      size: 360984
      checksum: sha256:81a42f5a8d70852d6096dacc1b0c6f737a3d88dfd2d7401049ca24245db86c3c
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/h%C3%B1%C3%A4h%C3%B1u-spanish/train.oto"]
      size: 377263
      checksum: sha256:0926c0ec0b7e4650c7a38b44403f597ad391de5fbb4ba456bf174ab75e6c8a67
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/h%C3%B1%C3%A4h%C3%B1u-spanish/dev.es"]
      size: 29979
      checksum: sha256:37aaefe7abb250d37ca3eebfdd2829f6fa2a1461e408704e4dc68d6c9e1324b4
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/h%C3%B1%C3%A4h%C3%B1u-spanish/dev.oto"]
      size: 30642
      checksum: sha256:717f6e9a5fbea177ed760aedab50e6597f328b3a92f6a50b87b859d20f48f59a
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.oto"]
      size: 62222
      checksum: sha256:65bfd10b84834976457bd6b0f58b577a16660f50e1a007a5c60cdd5fa6fd7ea8

americasnlp-shp:
  kind: parallel
  languages: [es, shp]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/shipibo_konibo-spanish/train.es"]
      size: 534576
      checksum: sha256:ebcdb6d9810f22312731cdd93a1b4787c99ef87be2b4001788920e1c2cbd5f2b
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/shipibo_konibo-spanish/train.shp"]
      size: 483145
      checksum: sha256:50e4c69406ebe3410ac31730c550df3fa15434f52a0a92193211ab8216ea88d5
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/shipibo_konibo-spanish/dev.es"]
      size: 65632
      checksum: sha256:6c2690627f4c2fc62f8782eb14c8b76fc8697c71934887cf9e95ac9cab758a2a
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/shipibo_konibo-spanish/dev.shp"]
      size: 64353
      checksum: sha256:6033791615709eb93f044e5a04d0731ac16b40983fba83d329ecb80a056102f4
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.shp"]
      size: 61694
      checksum: sha256:c33a6fb4faa6203eef24e6e7826262cde10b2ea883f1bd7a88a4d98cacdc6596

americasnlp-tar:
  kind: parallel
  languages: [es, tar]
  licence: those of its sources
  citation: *americasnlp
  parts: {train: train, dev: dev, test: test}
  files:
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/train.es"]
      size: 691909
      checksum: sha256:2d06c4735569548b1d2acde150d851a023f2f6f659237c4e206f4a715efbf418
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/train.tar"]
      size: 547616
      checksum: sha256:6b65d3dc3384fe901032d4cfef83bba09df548f9d00421b9268d0e73684e8402
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/dev.es"]
      size: 65631
      checksum: sha256:3386ac0f1e5d27c30dece6233ad74fb13e7cdf68ad3ec3bf695f71d78dc406ad
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/data/raramuri-spanish/dev.tar"]
      size: 74640
      checksum: sha256:a24ec7eacb1fd2cfc62e9598b9f335d18e4d509117f028ac259806bd5d05e231
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.es"]
      size: 57470
      checksum: sha256:a30e58fe429dcaeaf17699e38e2e23ffc13722ae530c4c724f9855d26c73aa8f
    - urls: ["https://raw.githubusercontent.com/AmericasNLP/americasnlp2021/d3f519c6b38299d8149311e65a369047350e6849/test_data/test.tar"]
      size: 65553
      checksum: sha256:4605d394e5259613e104a6f263650ff3469b1af3a8b3fe41f9784b278e975d96

aymara-wikipedia:
  kind: text
  languages: [aym]
  licence: from Wikipedia (CC BY-SA)
  citation: Aymara Wikipedia, as prepared by Helsinki-NLP for AmericasNLP 2021
  parts: {all: wiki.ay.aa}
  files:
    - urls: ["https://raw.githubusercontent.com/Helsinki-NLP/americasnlp2021-st/69da1b4d0a85618c1c8ff0a833bb0b535c88b3f0/data/aymara-spanish/mono/wiki.ay.aa"]

tedlium2:
  kind: speech
  languages: [en]
  licence: CC BY-NC-ND 3.0
  citation: Rousseau, Deléglise and Estève 2014, Enhancing the TED-LIUM Corpus
  files:
    - urls: ["http://www.openslr.org/resources/19/TEDLIUM_release2.tar.gz"]
      size: 36791529840
      checksum: sha256:93281b5fcaaae5c88671c9d000b443cb3c7ea3499ad12010b3934ca41a7b9c58
  unpack: ["*/sph/*.sph", "*/stm/*.stm", "*/LM/*"]
  parts: {train: TEDLIUM_release2, dev: TEDLIUM_release2, test: TEDLIUM_release2, lm: TEDLIUM_release2}
  counts: {train: 92973, dev: 507, test: 1155}
  advice: >-
    TED-LIUM 2 has probably been withdrawn. An unpacked TED-LIUM 3 or LibriSpeech can stand in:
    --set data.asr_train=FOLDER

iwslt-tst2013:
  kind: speech
  languages: [en, de]
  licence: CC BY-NC-ND (TED)
  citation: Niehues et al. 2018, The IWSLT 2018 Evaluation Campaign
  files:
    - urls: ["http://i13pc106.ira.uka.de/~jniehues/IWSLT-SLT/data/eval/en-de/preprocessed/IWSLT-SLT.tst2013.en-de.tgz"]
  unpack: ["*/wavs/*.wav", "*/FILE_ORDER", "*/test-db.yaml", "*.en-de.en.xml", "*.en-de.de.xml"]
  parts: {all: IWSLT.tst2013}

iwslt-tst2015:
  kind: speech
  languages: [en, de]
  licence: CC BY-NC-ND (TED)
  citation: Niehues et al. 2018, The IWSLT 2018 Evaluation Campaign
  files:
    - urls: ["http://i13pc106.ira.uka.de/~jniehues/IWSLT-SLT/data/eval/en-de/preprocessed/IWSLT-SLT.tst2015.en-de.tgz"]
  unpack: ["*/wavs/*.wav", "*/FILE_ORDER", "*/test-db.yaml", "*.en-de.en.xml", "*.en-de.de.xml"]
  parts: {all: IWSLT.tst2015}
  counts: {all: 1080}

demo-places:
  kind: names
  licence: LGPL-2.1
  citation: ISO 3166-2 names as translated by the iso-codes project, read from pycountry
  generator: places
  options: {edition: 1}
  parts: {all: generated}
  languages: [uk, be, sr, ka, ru]
  note: "Demo data (place names): it shows that the pipeline works, and says nothing about the thesis."

demo-phrasebook:
  kind: parallel
  languages: [en, de]
  licence: MIT
  citation: generated by this package's phrasebook grammar
  generator: phrasebook
  options: {edition: 1, sentences: {train: 8000, dev: 300, test: 300}}
  parts: &generated {train: generated, dev: generated, test: generated}
  note: "Demo data (a generated phrasebook): it shows that the pipeline works, and says nothing about the thesis."

demo-speech:
  kind: speech
  licence: MIT; the voices have their own
  citation: &voices this package's phrasebook, spoken by piper-tts with rhasspy/piper-voices
  includes: [demo-voice-1, demo-voice-2]

demo-voice-1: &spoken
  kind: speech
  languages: [en, de]
  licence: MIT; the voice has its own
  citation: *voices
  generator: spoken-phrasebook
  options: {edition: 1, voice: en_US-ljspeech-medium, sentences: {train: 300, dev: 20, test: 40}}
  parts: *generated
  note: "Demo data (synthetic speech): it shows that the pipeline works, and says nothing about the thesis."

demo-voice-2:
  <<: *spoken
  options: {edition: 1, voice: en_US-john-medium, sentences: {train: 300, dev: 20, test: 40}}

small-speech:
  kind: speech
  licence: MIT; the voices have their own
  citation: *voices
  includes: [demo-voice-1, demo-voice-2, small-voice-1, small-voice-2]

small-voice-1:
  <<: *spoken
  options: {edition: 1, voice: en_US-ljspeech-medium, draw: 2, sentences: {train: 300, dev: 10, test: 20}}

small-voice-2:
  <<: *spoken
  options: {edition: 1, voice: en_US-john-medium, draw: 2, sentences: {train: 300, dev: 10, test: 20}}
