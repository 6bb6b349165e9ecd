"""Plain chart data as Vega-Lite: `curves` along a feature, and `bands` of named things."""
