"""What does a feature do?"""
