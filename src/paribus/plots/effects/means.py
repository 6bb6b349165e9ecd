from paribus.plots.data.axis import title_of as title_of
