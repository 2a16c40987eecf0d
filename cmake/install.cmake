# What `cmake --install` installs. scripts/bundle.py adds the libraries that these need.
configure_file(cmake/starling.pc.in starling.pc @ONLY)
set_target_properties(starling starling_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS starling RUNTIME DESTINATION bin)
install(TARGETS starling_shared LIBRARY DESTINATION lib)
install(FILES include/starling.h DESTINATION include)
install(FILES ${CMAKE_BINARY_DIR}/starling.pc DESTINATION lib/pkgconfig)
install(FILES LICENSE examples/enrich.c DESTINATION share/starling)
install(DIRECTORY deploy DESTINATION share/starling)
