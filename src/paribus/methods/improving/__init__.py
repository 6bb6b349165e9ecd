"""Where does the model fail, and what would make it better?"""
