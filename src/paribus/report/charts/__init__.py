"""Plain chart data as Vega-Lite: `lines` along a numeric axis, and `bands` of named things."""
