extends: translit-tuned
data: {names: names}
