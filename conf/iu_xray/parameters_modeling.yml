suite: iu_xray
