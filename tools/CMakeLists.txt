add_subdirectory(warptune)
add_subdirectory(preload)
