from paribus.models.libraries import is_a as is_a
from paribus.models.libraries import library_of as library_of
