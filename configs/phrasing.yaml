# Where a subtitle may break, by language. Any other language breaks at punctuation, and not after a short word.
#   clause:  words that start a clause. A break before one is good, and after one bad.
#   phrase:  words that start a phrase, mostly prepositions. A break before one is fair, and after one bad.
#   binding: words that belong to the next one, such as articles. A break after one is bad.
#   budoux:  for a script without spaces, the BudouX model that finds its phrases.
en:
  clause: and but or nor because although though while whereas when whenever where which who whom whose that if unless
    until since whether
  phrase: in on at to for from with without by about into onto over under through between among during before after
    against as than
  binding: a an the of my your his its our their this these those no not very more most every each some any i we they he she is
    are was were has have had will would can could may might must shall should be been
de:
  clause: und aber oder sondern denn weil dass ob obwohl während wenn als nachdem bevor damit sodass falls wo wie
  phrase: in im ins an am auf aus bei beim mit nach seit von vom zu zum zur für gegen ohne um durch über unter vor
    zwischen
  binding: der die das den dem des ein eine einen einem einer eines kein keine mein meine meinen dein deine seine seinen
    ihre ihren unser unsere dieser diese dieses diesen diesem sehr ich wir
fr:
  clause: et mais ou donc car parce que qui dont où quand lorsque si puisque comme
  phrase: à au aux dans en sur sous avec sans pour par chez vers entre avant après depuis pendant
  binding: le la les un une des de du mon ma mes ton ta tes son sa ses notre nos votre vos leur leurs ce cet cette ces
    ne très je tu il ils on
es:
  clause: y e pero o u sino porque que quien cuando donde aunque si mientras como
  phrase: a al en con sin para por sobre entre desde hasta hacia durante contra
  binding: el la los las un una unos unas de del mi mis tu tus su sus nuestro nuestra este esta estos estas no muy se me
    te le lo
it:
  clause: e ed ma o perché che quando dove se mentre come
  phrase: a al alla ai in nel nella con senza per su sul sulla tra fra da dal dalla
  binding: il lo la i gli le un uno una di del della dei delle mio mia suo sua questo questa non molto si
pt:
  clause: e mas ou porque que quando onde se embora enquanto como
  phrase: em no na nos nas com sem para por pelo pela sobre entre desde até ao à
  binding: o a os as um uma de do da dos das meu minha seu sua este esta não muito
nl:
  clause: en maar of want omdat dat als toen terwijl hoewel waar wanneer
  phrase: in op aan met zonder voor naar uit bij over onder door tussen om
  binding: de het een van mijn onze hun deze geen zeer te ik we
ru:
  clause: и а но или потому что чтобы когда где если хотя пока как который которая которое которые
  phrase: в во на с со к по из от до для без о об при за над под между через у
  binding: не ни очень этот эта эти мой моя наш наша
ja: {budoux: japanese}
zh: {budoux: simplified_chinese}
yue: {budoux: traditional_chinese}
th: {budoux: thai}
