/** Words that say nothing of what a query is about. They are indexed, and searched when a query has no others. */
export const stopWords: ReadonlySet<string> = new Set(
  `a about after again all also am an and any are as at be because been before being between both but by can
  could did do does doing done during each for from had has have having he her here hers herself him himself his
  how i if in into is it its itself just many me might more most much my myself no nor not of off on once only
  or other our ours out over own shall she should so some such than that the their theirs them themselves then
  there these they this those through to too until up us very was we were what when where which while who whom
  whose why will with would you your yours`.split(/\s+/),
);

/** Forms that a stemmer cannot reduce. Those that are also common words of their own (left, saw, bit) are left out. */
export const baseForms: ReadonlyMap<string, string> = new Map(
  `become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
  child:children choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank,drunk drive:drove,driven
  eat:ate,eaten fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet
  forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown
  hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lend:lent
  lose:lost make:made man:men mean:meant meet:met mouse:mice pay:paid ride:rode,ridden run:ran say:said see:seen
  seek:sought sell:sold send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken
  spend:spent stand:stood steal:stole,stolen swim:swam take:took,taken teach:taught tell:told think:thought
  throw:threw,thrown tooth:teeth understand:understood wake:woke,woken wear:wore,worn win:won woman:women
  write:wrote,written`
    .split(/\s+/)
    .flatMap((entry) => {
      const [base = '', ...forms] = entry.split(/[:,]/);
      return forms.map((form): [string, string] => [form, base]);
    }),
);
