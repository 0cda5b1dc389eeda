# Other people's figures, quoted for comparison. None of them was measured here.
- source: SiGRec paper
  citation: Huang et al., "Negative Can Be Positive", IP&M 60(4) 103403, 2023, as printed on the first author's poster
  protocol: 70/10/20, mean of five seeds; its split files, filters and masking are not published
  datasets:
    amazon_book:
      sizes: {users: 35736, items: 38121, edges: 1960674, dislike_share: 0.194}
      metrics: [precision@10, recall@10, ndcg@10, precision@15, recall@15, ndcg@15, precision@20, recall@20, ndcg@20]
      models:
        bprmf: [0.0427, 0.0586, 0.0614, 0.0380, 0.0773, 0.0672, 0.0347, 0.0930, 0.0726]
        neumf: [0.0314, 0.0427, 0.0423, 0.0289, 0.0580, 0.0476, 0.0269, 0.0712, 0.0523]
        ngcf: [0.0415, 0.0560, 0.0588, 0.0372, 0.0746, 0.0647, 0.0342, 0.0906, 0.0702]
        dgcf: [0.0496, 0.0672, 0.0715, 0.0437, 0.0876, 0.0777, 0.0398, 0.1051, 0.0836]
        lightgcn: [0.0549, 0.0744, 0.0797, 0.0484, 0.0968, 0.0864, 0.0438, 0.1158, 0.0926]
        siren: [0.0536, 0.0741, 0.0773, 0.0476, 0.0972, 0.0846, 0.0434, 0.1169, 0.0913]
        sigrec: [0.0565, 0.0764, 0.0815, 0.0499, 0.0999, 0.0885, 0.0454, 0.1199, 0.0952]
    yelp:
      sizes: {users: 38595, items: 27823, edges: 1900308, dislike_share: 0.318}
      metrics: [precision@10, recall@10, ndcg@10, precision@15, recall@15, ndcg@15, precision@20, recall@20, ndcg@20]
      models:
        bprmf: [0.0287, 0.0449, 0.0427, 0.0261, 0.0610, 0.0482, 0.0242, 0.0749, 0.0531]
        neumf: [0.0210, 0.0331, 0.0305, 0.0196, 0.0458, 0.0351, 0.0185, 0.0575, 0.0392]
        ngcf: [0.0298, 0.0462, 0.0441, 0.0269, 0.0624, 0.0496, 0.0251, 0.0769, 0.0547]
        dgcf: [0.0335, 0.0524, 0.0502, 0.0302, 0.0703, 0.0562, 0.0278, 0.0859, 0.0617]
        lightgcn: [0.0358, 0.0557, 0.0535, 0.0321, 0.0745, 0.0597, 0.0296, 0.0913, 0.0656]
        siren: [0.0367, 0.0579, 0.0555, 0.0328, 0.0772, 0.0618, 0.0303, 0.0945, 0.0679]
        sigrec: [0.0402, 0.0626, 0.0602, 0.0360, 0.0836, 0.0671, 0.0331, 0.1020, 0.0735]
    zhihu:
      sizes: {users: 7860, items: 9577, edges: 554150, dislike_share: 0.707}
      metrics: [precision@10, recall@10, ndcg@10, precision@15, recall@15, ndcg@15, precision@20, recall@20, ndcg@20]
      models:
        bprmf: [0.0237, 0.0394, 0.0348, 0.0216, 0.0536, 0.0402, 0.0203, 0.0668, 0.0454]
        neumf: [0.0213, 0.0356, 0.0315, 0.0196, 0.0488, 0.0365, 0.0184, 0.0607, 0.0412]
        ngcf: [0.0276, 0.0464, 0.0413, 0.0257, 0.0641, 0.0481, 0.0240, 0.0798, 0.0542]
        dgcf: [0.0279, 0.0467, 0.0417, 0.0254, 0.0633, 0.0479, 0.0236, 0.0778, 0.0537]
        lightgcn: [0.0301, 0.0506, 0.0451, 0.0276, 0.0694, 0.0523, 0.0257, 0.0859, 0.0588]
        siren: [0.0368, 0.0637, 0.0556, 0.0336, 0.0862, 0.0642, 0.0313, 0.1067, 0.0722]
        sigrec: [0.0392, 0.0681, 0.0603, 0.0355, 0.0913, 0.0691, 0.0328, 0.1115, 0.0771]
    wechat:
      sizes: {users: 8582, items: 4975, edges: 274375, dislike_share: 0.143}
      caveat: Five of SiGRec's cells at 15 and 20 disagree with the poster's own gain column; prefer those at 10.
      metrics: [precision@10, recall@10, ndcg@10, precision@15, recall@15, ndcg@15, precision@20, recall@20, ndcg@20]
      models:
        bprmf: [0.0516, 0.0882, 0.0786, 0.0463, 0.1184, 0.0910, 0.0425, 0.1440, 0.1014]
        neumf: [0.0469, 0.0804, 0.0708, 0.0429, 0.1096, 0.0829, 0.0397, 0.1346, 0.0930]
        ngcf: [0.0530, 0.0912, 0.0808, 0.0477, 0.1221, 0.0936, 0.0440, 0.1494, 0.1046]
        dgcf: [0.0549, 0.0943, 0.0843, 0.0494, 0.1271, 0.0978, 0.0452, 0.1536, 0.1086]
        lightgcn: [0.0562, 0.0970, 0.0871, 0.0507, 0.1306, 0.1011, 0.0467, 0.1591, 0.1126]
        siren: [0.0474, 0.0821, 0.0716, 0.0430, 0.1109, 0.0836, 0.0401, 0.1374, 0.0943]
        sigrec: [0.0582, 0.1001, 0.0890, 0.0518, 0.1353, 0.1044, 0.0479, 0.1640, 0.1159]
- source: SIGformer paper
  citation: Chen et al., SIGformer, SIGIR 2024, by way of a third party's summary of its table
  protocol: its own split files; training items of both signs hidden, validation items not
  datasets:
    amazon_music:
      sizes: {users: 3472, items: 2498, edges: 49875, dislike_share: 0.200}
      metrics: [recall@20, ndcg@20]
      models:
        lightgcn: [0.2725, 0.1601]
        xsimgcl: [0.2848, 0.1683]
        siren: [0.2880, 0.1725]
        sigrec: [0.1591, 0.0896]
        PANE-GNN: [0.2691, 0.1605]
        GFormer: [0.2807, 0.1648]
        sigformer: [0.3091, 0.1827]
    kuairec:
      sizes: {users: 1411, items: 3327, edges: 253983, dislike_share: 0.856}
      metrics: [recall@20, ndcg@20]
      models:
        lightgcn: [0.0826, 0.0499]
        xsimgcl: [0.0863, 0.0522]
        siren: [0.0826, 0.0473]
        sigrec: [0.0497, 0.0314]
        PANE-GNN: [0.0806, 0.0514]
        GFormer: [0.0864, 0.0520]
        sigformer: [0.0908, 0.0539]
    kuairand:
      sizes: {users: 16974, items: 4373, edges: 263100, dislike_share: 0.556}
      caveat: The published count is of rows, some of which repeat a pair; ours is of distinct pairs in each part.
      metrics: [recall@20, ndcg@20]
      models:
        lightgcn: [0.1197, 0.0588]
        xsimgcl: [0.1293, 0.0641]
        siren: [0.1167, 0.0571]
        sigrec: [0.1266, 0.0699]
        PANE-GNN: [0.1066, 0.0522]
        GFormer: [0.1083, 0.0532]
        sigformer: [0.1494, 0.0722]
    epinions:
      sizes: {users: 17894, items: 17660, edges: 413774, dislike_share: 0.270}
      metrics: [recall@20, ndcg@20]
      models:
        lightgcn: [0.0854, 0.0510]
        xsimgcl: [0.0887, 0.0558]
        siren: [0.0804, 0.0492]
        sigrec: [0.0738, 0.0475]
        PANE-GNN: [0.0532, 0.0301]
        GFormer: [0.0978, 0.0602]
        sigformer: [0.0974, 0.0585]
    amazon_cds:
      sizes: {users: 51267, items: 46464, edges: 895266, dislike_share: 0.180}
      metrics: [recall@20, ndcg@20]
      models:
        lightgcn: [0.1325, 0.0781]
        xsimgcl: [0.1346, 0.0796]
        siren: [0.1369, 0.0801]
        sigrec: [0.1092, 0.0648]
        PANE-GNN: [0.1361, 0.0810]
        GFormer: [0.1366, 0.0812]
        sigformer: [0.1412, 0.0828]
- source: LightGCN repository
  citation: the README of gusye1234/LightGCN-PyTorch, three layers
  protocol: its own train and test files, with no validation part; compare with refit=true
  datasets:
    gowalla:
      sizes: {users: 29858, items: 40981, edges: 1027370, dislike_share: 0.0}
      metrics: [recall@20, ndcg@20]
      models:
        lightgcn: [0.1824, 0.1547]
- source: ChebyCF repository
  citation: the repository of Kim et al., ChebyCF, SIGIR 2025
  protocol: LightGCN's train and test files, with no validation part; compare with tuned=paper refit=true
  datasets:
    gowalla:
      sizes: {users: 29858, items: 40981, edges: 1027370, dislike_share: 0.0}
      metrics: [recall@20, ndcg@20]
      models:
        chebycf: [0.1941, 0.1616]
- source: LightGCN paper
  citation: He et al., LightGCN, SIGIR 2020, by way of third parties' summaries of its table
  protocol: its own train and test files, with no validation part; compare with refit=true
  datasets:
    yelp2018:
      sizes: {users: 31668, items: 38048, edges: 1561406, dislike_share: 0.0}
      metrics: [recall@20, ndcg@20]
      models:
        ngcf: [0.0579, 0.0477]
        lightgcn: [0.0649, 0.0530]
- source: BSL paper
  citation: a third party's summary of BSL on LightGCN, which has the highest figures that we know of
  protocol: LightGCN's train and test files, with no validation part; compare with refit=true
  datasets:
    yelp2018:
      sizes: {users: 31668, items: 38048, edges: 1561406, dislike_share: 0.0}
      metrics: [recall@20, ndcg@20]
      models:
        BSL: [0.0744, 0.0617]
- source: SiReN repository
  citation: a user's run of cw-seo/SiReN-reco, reported in its issue tracker; fold and epoch not stated
  protocol: one of five 80/20 folds, with no validation part; compare with dataset.fold=1 refit=true
  datasets:
    ml_1m:
      sizes: {users: 6040, items: 3706, edges: 1000209, dislike_share: 0.425}
      metrics: [precision@10, recall@10, ndcg@10, precision@15, recall@15, ndcg@15, precision@20, recall@20, ndcg@20]
      models:
        siren: [0.2614, 0.1900, 0.3215, 0.2299, 0.2418, 0.3182, 0.2093, 0.2857, 0.3220]
- source: Pone-GNN repository
  citation: the README of the code of Liu et al., Pone-GNN, ACM TORS 2025
  protocol: SiReN's 80/20 folds, with no validation part; compare with dataset.fold=1 refit=true
  datasets:
    ml_1m:
      sizes: {users: 6040, items: 3706, edges: 1000209, dislike_share: 0.425}
      caveat: That code chooses its epoch on the test part, and does not run as it is published.
      metrics: [ndcg@10]
      models:
        pone_gnn: [0.3816]
