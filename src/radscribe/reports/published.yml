# The two papers' tables, with their labels and figures as printed.
# A row holds its label, its cells under `described_by`, its scores, and its cells under `after`.
rocov2:
  authors: Fadhilah and Utama
  title: Transformer-Based Encoder-Decoder Model for Medical Image Captioning with Concept Embedding
  caveats:
    - They were measured on ROCOv2, which the paper filters to chest and brain studies by a rule that it does not state.
    - From table 5 on, the captions were rewritten by a Gemini model that has since been withdrawn, and cleaning changes the target.
    - The paper can be read as giving the model the reference's concepts at test time. Here only oracles are given them.
    - It states neither the tokenisation before scoring nor any interval.
  tables:
    4:
      title: Before caption preprocessing
      references: raw
      first_column: Model
      metrics: [bleu1, rougeL, cider, bertscore, pubmedbertscore]
      rows:
        - [EfficientNetB0-LSTM, 0.228, 0.146, 0.052, 0.628, 0.876]
        - [EfficientNetB7-LSTM, 0.229, 0.161, 0.057, 0.636, 0.877]
        - [Swin Transformer Base-GPT2, 0.315, 0.227, 0.139, 0.669, 0.890]
        - [ViT Base-GPT2, 0.309, 0.218, 0.152, 0.664, 0.889]
        - [DeepSeek-VL 1.3B Chat, 0.276, 0.211, 0.103, 0.660, 0.886]
        - [ViT-BioMedLM, 0.276, 0.185, 0.063, 0.645, 0.881]
    5:
      title: After caption preprocessing
      references: cleaned
      first_column: Model
      metrics: [bleu1, rougeL, cider, bertscore, pubmedbertscore]
      rows:
        - [Swin Transformer Base-GPT2 + CUI, 0.371, 0.305, 0.275, 0.719, 0.893]
        - [ViT Base-GPT2 + CUI, 0.364, 0.298, 0.288, 0.716, 0.892]
        - [Qwen2VL 2B, 0.343, 0.269, 0.166, 0.693, 0.882]
        - [BLIP-Base, 0.297, 0.268, 0.135, 0.695, 0.887]
        - [DeepSeek-VL 1.3B Chat, 0.295, 0.273, 0.184, 0.698, 0.891]
        - [ViT-BioMedLM, 0.285, 0.209, 0.124, 0.689, 0.882]
    6:
      title: Beside prior models
      references: cleaned
      first_column: Model
      metrics: [bleu1, rougeL, bertscore]
      rows:
        - ["MedBLIP [12]", 0.221, 0.247, 0.617]
        - ["MAKEN [13]", 0.226, 0.252, 0.639]
        - ["CvT2DistilGPT2-SA [14]", 0.161, 0.244, 0.642]
        - ["ViT-BioMedLM [18]", 0.183, 0.232, 0.624]
        - [Swin Transformer-GPT2 + CUI (ours), 0.371, 0.305, 0.719]
    7:
      title: Ablation of concepts, encoder and decoder
      references: cleaned
      first_column: Model Variant
      metrics: [bleu1, rougeL, cider, bertscore, pubmedbertscore]
      rows:
        - [Swin Transformer Base-GPT2 (No CUI), 0.353, 0.282, 0.205, 0.713, 0.888]
        - [Swin Transformer Base-GPT2 + CUI, 0.371, 0.305, 0.275, 0.719, 0.893]
        - [Swin Transformer Base-BART, 0.371, 0.282, 0.200, 0.717, 0.888]
        - [ViT Base-GPT2 (No CUI), 0.341, 0.273, 0.182, 0.708, 0.885]
        - [ViT Base-GPT2 + CUI, 0.364, 0.298, 0.288, 0.716, 0.892]
        - [EfficientNetB0-GPT2, 0.268, 0.234, 0.113, 0.673, 0.874]
        - [EfficientNetB7-GPT2, 0.291, 0.236, 0.113, 0.679, 0.875]

iu_xray:
  authors: Patcharapanyawat, Nakasan and Chantrapornchai
  title: Chest X-ray Image Captioning Using Vision Transformer and Biomedical Language Models with GRU and Optuna Tuning
  caveats:
    - They were measured on an 80/10/10 split of IU X-ray whose studies the paper does not list; table 2 also mixes in MIMIC-CXR.
    - The paper's equations can be read as letting ClinicalBERT see the whole reference at test time. Here only oracles do.
    - Its conclusion gives other figures than its tables (BLEU-4 0.2316, ROUGE-L 0.4613, METEOR 0.5673).
    - It states neither the tokenisation before scoring nor any interval.
  tables:
    1:
      title: Evaluation
      references: raw
      first_column: Model
      metrics: [bleu4, meteor, rougeL, cider, spice]
      rows:
        - [ViT + ClinicalBERT + GRU, 0.278, 0.221, 0.434, 0.846, 0.530]
    2:
      title: Beside transformer-based models
      references: raw
      first_column: Model
      described_by: [Vision Encoder, Text Encoder, Decoder, Dataset]
      metrics: [bleu4, meteor, rougeL, cider, spice]
      after: [Reference]
      rows:
        - [This Work, ViT, Clinical BERT, GRU, IU X-ray, 0.278, 0.221, 0.434, 0.846, 0.530, This Paper]
        - [R2Gen, ResNet-101, "—", Transformer, IU X-ray, 0.205, 0.227, 0.481, 0.965, "—", "[3]"]
        - [M2Trans, ResNet-101, "—", Transformer, IU X-ray, 0.211, 0.228, 0.484, 1.004, "—", "[17]"]
        - [R2Gen, ResNet-101, "—", Transformer, MIMIC-CXR, 0.143, 0.180, 0.322, 0.221, "—", "[3]"]
        - [BioViL, ViT, "—", Transformer, MIMIC-CXR, 0.143, 0.184, 0.298, 0.249, "—", "[6]"]
        - [KALE, Swin Transformer, "—", Transformer, MIMIC-CXR, 0.158, 0.197, 0.337, 0.261, "—", "[8]"]
