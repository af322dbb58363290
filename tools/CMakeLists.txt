add_subdirectory(warptune)
add_subdirectory(capture)
add_subdirectory(preload)
