//! A file of its own, since an attribute takes a declaration to hold for all of its file.

type Box<T> = std::rc::Rc<T>;

#[racewatch::test]
fn an_alias_called_box_is_not_stds() {
    let pointer = Box::into_raw(Box::new(7));
    assert_eq!(*unsafe { Box::from_raw(pointer) }, 7);
}
