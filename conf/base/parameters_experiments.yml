# See docs/experiments.md, which leads to every setting. An entry states what differs from the one that it extends.
suites:
  demo: [demo_swin_gpt2, demo_swin_gpt2_cui]
  laptop: [laptop_careful, laptop_steered, laptop_greedy]
  laptop_decoding: [laptop_steered, laptop_greedy, laptop_consensus, laptop_retrieval, laptop_unaided]
  laptop_ablation: [
    laptop_steered, laptop_greedy, laptop_consensus, laptop_retrieval, laptop_unaided, laptop_longer,
    short, short_cleaned, short_cui, short_resnet, short_one_token, short_unregularised, short_self_critical,
  ]
  laptop_concepts: [laptop_transformer, laptop_cui, laptop_cui_oracle]
  laptop_fusion: [laptop_checklist_oracle, laptop_checklist, laptop_greedy]
  laptop_gru: [laptop_bert_gru, laptop_bert_gru_oracle]

  smol: [smolvlm, smolvlm_zero_shot, dinov2_smollm2]
  gpu: [medgemma, medgemma_zero_shot, medsiglip_qwen, rad_dino_qwen]

  rocov2: [swin_gpt2, swin_gpt2_cui]
  rocov2_table4: [effb0_lstm_raw, effb7_lstm_raw, swin_gpt2_raw, vit_gpt2_raw, deepseek_vl_raw, vit_biomedlm_raw]
  rocov2_table5: [swin_gpt2_cui, vit_gpt2_cui, qwen2_vl, blip, deepseek_vl, vit_biomedlm]
  rocov2_table7: [swin_gpt2, swin_gpt2_cui, swin_bart, vit_gpt2, vit_gpt2_cui, effb0_gpt2, effb7_gpt2]
  rocov2_fusion: [swin_gpt2, swin_gpt2_cui, swin_gpt2_cui_concat, swin_gpt2_cui_appended, swin_gpt2_cui_oracle]
  rocov2_steered: [swin_gpt2_raw, swin_gpt2_steered]
  rocov2_all: [
    effb0_lstm_raw, effb7_lstm_raw, swin_gpt2_raw, vit_gpt2_raw, deepseek_vl_raw, vit_biomedlm_raw,
    swin_gpt2, swin_gpt2_cui, swin_bart, vit_gpt2, vit_gpt2_cui, effb0_gpt2, effb7_gpt2,
    qwen2_vl, blip, deepseek_vl, vit_biomedlm,
    swin_gpt2_cui_concat, swin_gpt2_cui_appended, swin_gpt2_cui_oracle,
  ]

  iu_xray: [vit_bert_gru, vit_bert_gru_oracle]
  iu_xray_steered: [vit_bert_gru, vit_bert_gru_steered]
  iu_xray_all: [
    vit_bert_gru, vit_bert_gru_no_clahe, vit_bert_gru_no_augmentation, vit_bert_gru_no_contrastive,
    vit_bert_gru_per_study, vit_bert_gru_oracle,
  ]

experiments:
  # The demo: the first paper's model at a tiny size, from scratch.
  demo_swin_gpt2:
    description: A tiny Swin and GPT-2, trained from scratch.
    text: cleaned
    model:
      encoder:
        architecture: swin
        config: {patch_size: 8, embed_dim: 48, depths: [1, 1], num_heads: [2, 4], window_size: 4,
                 use_absolute_embeddings: true, drop_path_rate: 0.0}
      decoder:
        architecture: gpt2
        config: {n_embd: 96, n_layer: 2, n_head: 4, n_positions: 96, resid_pdrop: 0.0, embd_pdrop: 0.0, attn_pdrop: 0.0}
      max_tokens: 96
      dropout: 0.0
    training: {epochs: 16, batch_size: 16, learning_rate: 1.5e-3, patience: 5}
  demo_swin_gpt2_cui:
    extends: demo_swin_gpt2
    description: A tiny Swin and GPT-2 with predicted concepts, trained from scratch.
    compare_with: demo_swin_gpt2
    model: {concepts: {fusion: add, embedding_size: 32, loss_weight: 0.3}}

  # Models that train on a CPU, over the cached features of a frozen encoder.
  laptop_transformer:
    description: Frozen DINOv2-small and a two-layer transformer on the corpus's own vocabulary.
    text: cleaned
    model:
      encoder: {checkpoint: facebook/dinov2-small, frozen: true, grid: 4}
      decoder:
        architecture: gpt2
        config: {n_embd: 256, n_layer: 2, n_head: 4, n_positions: 128, attn_pdrop: 0.0}
    training: {epochs: 8, batch_size: 32, learning_rate: 7.0e-4, weight_decay: 0.1}
    decoding: {no_repeat_ngram: 3}
  laptop_greedy:
    extends: laptop_transformer
    description: Frozen DINOv2-small and a two-layer transformer, trained on raw texts.
    text: raw
    training: {learning_rate: 2.0e-3}
  laptop_careful:
    extends: laptop_greedy
    description: Frozen DINOv2-small, and sentences composed of what the image supports.
    compare_with: laptop_greedy
    decoding: {method: composed, min_confidence: 0.25}
  laptop_steered:
    extends: laptop_greedy
    description: The same weights, steered toward the texts of similar training images.
    compare_with: laptop_greedy
    decoding: &steered {method: steered, beams: 16, neighbours: 500, all_vote_up_to: 5000, no_repeat_ngram: 3}
  laptop_steered_quick:
    extends: laptop_steered
    description: The same weights, steered by a narrower search.
    compare_with: laptop_steered
    decoding: {beams: 6}
  laptop_unaided:
    extends: laptop_steered
    description: The same weights, steered toward their own samples, as an exported model is.
    compare_with: laptop_steered
    decoding: {neighbours: 0}
  laptop_consensus:
    extends: laptop_greedy
    description: The same weights, writing the consensus of their samples.
    compare_with: laptop_steered
    decoding: {method: consensus}
  laptop_retrieval:
    extends: laptop_steered
    description: The same weights, writing the sample that agrees most with the texts of similar training images.
    compare_with: laptop_steered
    decoding: {method: consensus}
  laptop_longer:
    extends: laptop_steered
    description: The laptop recipe, trained longer and with more weight decay.
    compare_with: laptop_steered
    training: {epochs: 14, weight_decay: 0.6}
  laptop_cui:
    extends: laptop_transformer
    description: The laptop model with predicted concepts.
    compare_with: laptop_transformer
    model: {concepts: {fusion: add}}
  laptop_cui_oracle:
    extends: laptop_cui
    description: "Oracle: the laptop model, given the concepts of the reference."
    model: {oracle: concepts}
  laptop_checklist:
    extends: laptop_greedy
    description: The laptop model with predicted concepts as a checklist.
    compare_with: laptop_greedy
    model: {concepts: {fusion: checklist}}
  laptop_checklist_oracle:
    extends: laptop_checklist
    description: "Oracle: the laptop model with the concepts of the reference as a checklist."
    model: {oracle: concepts}
  laptop_bert_gru:
    extends: vit_bert_gru
    description: The second paper's model with small stand-ins, ResNet-18 and MiniLM.
    model:
      encoder: {checkpoint: timm/resnet18.a1_in1k}
      decoder: {checkpoint: sentence-transformers/all-MiniLM-L6-v2, hidden_size: 256}
    training: {epochs: 4}
    augmentation: {text: [synonym, swap], checkpoint: null}
  laptop_dinov2_gru:
    description: A GRU over standardised DINOv2-small features, with a falling learning rate and no contrastive loss.
    model:
      encoder: {checkpoint: facebook/dinov2-small, frozen: true, grid: 4, standardise: true}
      decoder: {kind: gru, hidden_size: 128, vocabulary_size: 2000}
      max_tokens: 64
    training: {epochs: 6, batch_size: 30, optimizer: adam, learning_rate: 5.0e-3, weight_decay: 0.0, warmup_share: 0.05}
  laptop_bert_gru_oracle:
    extends: laptop_bert_gru
    description: "Oracle: the stand-in GRU over bidirectional states of the reference."
    model: {oracle: text}

  # The laptop recipe at two fifths of its training time, and one change to that at a time.
  short:
    extends: laptop_steered
    description: The laptop recipe with a decoder of half the width.
    compare_with: laptop_steered
    model: {decoder: {config: {n_embd: 128}}}
  short_cleaned:
    extends: short
    description: The short run on cleaned texts.
    compare_with: short
    text: cleaned
  short_cui:
    extends: short
    description: The short run with predicted concepts.
    compare_with: short
    model: {concepts: {fusion: add}}
  short_resnet:
    extends: short
    description: The short run over a frozen ResNet-18.
    compare_with: short
    model: {encoder: {checkpoint: timm/resnet18.a1_in1k}}
  short_one_token:
    extends: short
    description: The short run with one image token in place of 17.
    compare_with: short
    model: {encoder: {grid: 0}}
  short_unregularised:
    extends: short
    description: The short run without dropout or weight decay.
    compare_with: short
    model: {dropout: 0.0, decoder: {config: {resid_pdrop: 0.0, embd_pdrop: 0.0}}}
    training: {weight_decay: 0.0}
  short_self_critical:
    extends: short
    description: The short run, and then an epoch that rewards CIDEr.
    compare_with: short
    training: {self_critical: {epochs: 1, learning_rate: 2.0e-4}}

  # Pretrained models of today. docs/pretrained.md gives each one's licence, and says which have been run.
  smolvlm:
    description: SmolVLM 256M with LoRA on its language model.
    compare_with: smolvlm_zero_shot
    model:
      vision_language:
        checkpoint: HuggingFaceTB/SmolVLM-256M-Instruct
        lora_rank: 16
        # By default it enlarges a view to 2,048 px and reads 17 tiles of that.
        processor: {do_image_splitting: false}
      encoder: {frozen: true}
      dropout: 0.05
    training: {epochs: 3, batch_size: 8, learning_rate: 3.0e-4, patience: 1}
    decoding: {no_repeat_ngram: 4}
  smolvlm_zero_shot:
    extends: smolvlm
    description: SmolVLM 256M as published, asked for a caption.
    model: &ask_for_a_caption
      vision_language: {prompt: "Write a one-sentence caption for this radiology image, with its modality and findings."}
    training: {epochs: 0}
  dinov2_smollm2:
    description: Frozen DINOv2-small as a prefix to SmolLM2 135M with LoRA.
    model:
      encoder: {checkpoint: facebook/dinov2-small, frozen: true, grid: 4, standardise: true}
      decoder: {checkpoint: HuggingFaceTB/SmolLM2-135M-Instruct, lora_rank: 16}
      dropout: 0.05
    training: {epochs: 3, batch_size: 8, learning_rate: 5.0e-4, patience: 1}
    decoding: {no_repeat_ngram: 4}

  medgemma:
    description: MedGemma 4B with LoRA on its language model.
    compare_with: medgemma_zero_shot
    model:
      vision_language: {checkpoint: google/medgemma-4b-it, lora_rank: 16}
      encoder: {frozen: true}
      dropout: 0.05
    training: {epochs: 3, batch_size: 16, micro_batch_size: 2, learning_rate: 2.0e-4, patience: 1,
               gradient_checkpointing: true}
    decoding: {no_repeat_ngram: 4}
  medgemma_zero_shot:
    extends: medgemma
    description: MedGemma 4B as published, asked for a caption.
    model: *ask_for_a_caption
    training: {epochs: 0}
  qwen2_5_vl:
    extends: medgemma
    description: Qwen2.5-VL 3B with LoRA on its language model.
    model: {vision_language: {checkpoint: Qwen/Qwen2.5-VL-3B-Instruct}}
  medsiglip_qwen:
    description: Frozen MedSigLIP as a prefix to Qwen2.5 1.5B with LoRA.
    model:
      encoder: {checkpoint: google/medsiglip-448, frozen: true, grid: 8, standardise: true}
      decoder: {checkpoint: Qwen/Qwen2.5-1.5B-Instruct, lora_rank: 16}
      dropout: 0.05
    training: {epochs: 5, batch_size: 16, micro_batch_size: 8, learning_rate: 2.0e-4, patience: 2}
    decoding: {no_repeat_ngram: 4}
  rad_dino_qwen:
    extends: medsiglip_qwen
    description: Frozen RAD-DINO, an encoder of chest radiographs, as a prefix to Qwen2.5 1.5B with LoRA.
    compare_with: medsiglip_qwen
    model: {encoder: {checkpoint: microsoft/rad-dino}}
  biomedclip_qwen:
    extends: medsiglip_qwen
    description: BiomedCLIP's frozen vision tower as a prefix to Qwen2.5 1.5B with LoRA.
    # A folder, which the manual's page on pretrained models says how to make.
    model: {encoder: {checkpoint: biomedclip, grid: 7}}

  # Fadhilah and Utama, on ROCOv2. Table 4 trains on raw captions, and tables 5 to 7 on cleaned ones.
  swin_gpt2:
    description: Swin-B and GPT-2.
    paper_rows: [{paper: rocov2, table: 7, row: Swin Transformer Base-GPT2 (No CUI)}]
    compare_with: swin_gpt2_raw
    text: cleaned
    model:
      encoder: {checkpoint: microsoft/swin-base-patch4-window7-224-in22k}
      decoder: {checkpoint: openai-community/gpt2}
      max_tokens: 128
    training: &first_paper_training
      epochs: 10
      frozen_epochs: 1
      batch_size: 8
      learning_rate: 5.0e-5
      weight_decay: 0.01
      schedule: linear
      warmup_share: 0.1
      clip_norm: 1.0
      stop_on: rougeL
      patience: 3
      select_on: bertscore
    decoding: &first_paper_decoding {method: beam, beams: 4, no_repeat_ngram: 3}
  swin_gpt2_raw:
    extends: swin_gpt2
    description: Swin-B and GPT-2, on raw captions.
    paper_rows: [{paper: rocov2, table: 4, row: Swin Transformer Base-GPT2}]
    text: raw
  swin_gpt2_steered:
    extends: swin_gpt2_raw
    description: Swin-B and GPT-2 on raw captions, steered toward the captions of similar training images.
    compare_with: swin_gpt2_raw
    decoding: *steered
  swin_gpt2_cui:
    extends: swin_gpt2
    description: Swin-B and GPT-2, with predicted concepts added to the image.
    paper_rows:
      - {paper: rocov2, table: 5, row: Swin Transformer Base-GPT2 + CUI}
      - {paper: rocov2, table: 6, row: Swin Transformer-GPT2 + CUI (ours)}
      - {paper: rocov2, table: 7, row: Swin Transformer Base-GPT2 + CUI}
    compare_with: swin_gpt2
    model: {concepts: {fusion: add, embedding_size: 128}}
  swin_gpt2_cui_concat:
    extends: swin_gpt2_cui
    description: Swin-B and GPT-2, with predicted concepts joined to the image's channels.
    compare_with: swin_gpt2_cui
    model: {concepts: {fusion: concat}}
  swin_gpt2_cui_appended:
    extends: swin_gpt2
    description: Swin-B and GPT-2, with concepts appended to the training text.
    compare_with: swin_gpt2
    model: {concepts: {append: true}}
  swin_gpt2_checklist:
    extends: swin_gpt2
    description: Swin-B and GPT-2, with predicted concepts as a checklist.
    compare_with: swin_gpt2
    model: {concepts: {fusion: checklist}}
  swin_gpt2_cui_oracle:
    extends: swin_gpt2_cui
    description: "Oracle: Swin-B and GPT-2, given the concepts of the reference."
    model: {oracle: concepts}
  swin_bart:
    extends: swin_gpt2
    description: Swin-B and BART's decoder.
    paper_rows: [{paper: rocov2, table: 7, row: Swin Transformer Base-BART}]
    compare_with: swin_gpt2
    model: {decoder: {checkpoint: facebook/bart-base}}
  vit_gpt2:
    extends: swin_gpt2
    description: ViT-B and GPT-2.
    paper_rows: [{paper: rocov2, table: 7, row: ViT Base-GPT2 (No CUI)}]
    compare_with: swin_gpt2
    model: {encoder: {checkpoint: google/vit-base-patch16-224-in21k}}
  vit_gpt2_raw:
    extends: vit_gpt2
    description: ViT-B and GPT-2, on raw captions.
    paper_rows: [{paper: rocov2, table: 4, row: ViT Base-GPT2}]
    text: raw
  vit_gpt2_cui:
    extends: vit_gpt2
    description: ViT-B and GPT-2, with predicted concepts added to the image.
    paper_rows:
      - {paper: rocov2, table: 5, row: ViT Base-GPT2 + CUI}
      - {paper: rocov2, table: 7, row: ViT Base-GPT2 + CUI}
    compare_with: vit_gpt2
    model: {concepts: {fusion: add, embedding_size: 128}}
  vit_biomedlm:
    extends: vit_gpt2
    description: ViT-B and a frozen BioMedLM with new cross-attention.
    paper_rows: [{paper: rocov2, table: 5, row: ViT-BioMedLM}]
    compare_with: vit_biomedlm_raw
    model: {decoder: {checkpoint: stanford-crfm/BioMedLM, frozen: true}}
    training: {micro_batch_size: 2}
  vit_biomedlm_raw:
    extends: vit_biomedlm
    description: ViT-B and a frozen BioMedLM with new cross-attention, on raw captions.
    paper_rows: [{paper: rocov2, table: 4, row: ViT-BioMedLM}]
    text: raw
  effb0_gpt2:
    extends: swin_gpt2
    description: EfficientNet-B0 and GPT-2.
    paper_rows: [{paper: rocov2, table: 7, row: EfficientNetB0-GPT2}]
    compare_with: swin_gpt2
    model: {encoder: {checkpoint: timm/efficientnet_b0.ra_in1k}}
  effb7_gpt2:
    extends: swin_gpt2
    description: EfficientNet-B7 and GPT-2.
    paper_rows: [{paper: rocov2, table: 7, row: EfficientNetB7-GPT2}]
    compare_with: swin_gpt2
    model: {encoder: {checkpoint: timm/tf_efficientnet_b7.ra_in1k}}
  effb0_lstm_raw:
    extends: effb0_gpt2
    description: EfficientNet-B0 and an LSTM, on raw captions.
    paper_rows: [{paper: rocov2, table: 4, row: EfficientNetB0-LSTM}]
    text: raw
    model: {decoder: {kind: lstm, checkpoint: null, hidden_size: 512, vocabulary_size: 16000}}
  effb7_lstm_raw:
    extends: effb0_lstm_raw
    description: EfficientNet-B7 and an LSTM, on raw captions.
    paper_rows: [{paper: rocov2, table: 4, row: EfficientNetB7-LSTM}]
    model: {encoder: {checkpoint: timm/tf_efficientnet_b7.ra_in1k}}
  blip:
    description: BLIP-Base, fine-tuned whole.
    paper_rows: [{paper: rocov2, table: 5, row: BLIP-Base}]
    text: cleaned
    model: {vision_language: {checkpoint: Salesforce/blip-image-captioning-base}}
    training: {<<: *first_paper_training, frozen_epochs: 0}
    decoding: *first_paper_decoding
  qwen2_vl:
    extends: blip
    description: Qwen2-VL 2B with LoRA.
    paper_rows: [{paper: rocov2, table: 5, row: Qwen2VL 2B}]
    model: {vision_language: {checkpoint: Qwen/Qwen2-VL-2B-Instruct, lora_rank: 16}}
    training: {micro_batch_size: 2}
  deepseek_vl:
    extends: qwen2_vl
    description: DeepSeek-VL 1.3B Chat with LoRA.
    paper_rows: [{paper: rocov2, table: 5, row: DeepSeek-VL 1.3B Chat}]
    compare_with: deepseek_vl_raw
    model: {vision_language: {checkpoint: deepseek-community/deepseek-vl-1.3b-chat}}
  deepseek_vl_raw:
    extends: deepseek_vl
    description: DeepSeek-VL 1.3B Chat with LoRA, on raw captions.
    paper_rows: [{paper: rocov2, table: 4, row: DeepSeek-VL 1.3B Chat}]
    text: raw

  # Patcharapanyawat, Nakasan and Chantrapornchai, on IU X-ray.
  vit_bert_gru:
    description: ViT-B, a causal ClinicalBERT and a GRU, with CLAHE, text augmentation and a contrastive loss.
    paper_rows:
      - {paper: iu_xray, table: 1, row: ViT + ClinicalBERT + GRU}
      - {paper: iu_xray, table: 2, row: This Work}
    images: clahe
    model:
      encoder: {checkpoint: google/vit-base-patch16-224-in21k, frozen: true, grid: 0, normalisation: imagenet}
      decoder: {kind: gru, checkpoint: emilyalsentzer/Bio_ClinicalBERT, frozen: true, hidden_size: 492}
      max_tokens: 128
      views: image
      contrastive_weight: 0.1
    training:
      epochs: 30
      batch_size: 30
      optimizer: adam
      learning_rate: 0.00744
      weight_decay: 0.0
      schedule: constant
      warmup_share: 0.0
      stop_on: loss
      patience: 3
      select_on: loss
    augmentation: {text: [synonym, swap, mlm], checkpoint: emilyalsentzer/Bio_ClinicalBERT}
  vit_bert_gru_no_clahe:
    extends: vit_bert_gru
    description: The second paper's model without CLAHE.
    compare_with: vit_bert_gru
    images: plain
  vit_bert_gru_no_augmentation:
    extends: vit_bert_gru
    description: The second paper's model without text augmentation.
    compare_with: vit_bert_gru
    augmentation: {text: [], checkpoint: null}
  vit_bert_gru_no_contrastive:
    extends: vit_bert_gru
    description: The second paper's model without the contrastive loss.
    compare_with: vit_bert_gru
    model: {contrastive_weight: 0.0}
  vit_bert_gru_per_study:
    extends: vit_bert_gru
    description: The second paper's model with one sample per study, which holds all of its views.
    compare_with: vit_bert_gru
    model: {views: study}
  vit_bert_gru_steered:
    extends: vit_bert_gru
    description: The second paper's model, steered toward the reports of similar training images.
    compare_with: vit_bert_gru
    decoding: *steered
  vit_bert_gru_tuned:
    extends: vit_bert_gru
    description: The second paper's model with the best settings of your own Optuna study.
    compare_with: vit_bert_gru
    tuned_from: vit_bert_gru
  vit_bert_gru_oracle:
    extends: vit_bert_gru
    description: "Oracle: a GRU over ClinicalBERT's bidirectional states of the reference."
    model: {oracle: text}
