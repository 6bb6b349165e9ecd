"""Which features matter?"""
