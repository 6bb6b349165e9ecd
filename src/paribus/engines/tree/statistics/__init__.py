"""CatBoost's target statistics: columns that follow from one feature, or from several."""
