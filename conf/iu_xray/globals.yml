corpus: iu_xray
