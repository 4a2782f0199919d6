using System;
using System.Collections.Generic;
using UnityEngine;
using Object = UnityEngine.Object;

namespace Instep
{
    /// <summary>Turns the numbers of the rules into Unity's, for drawing. Never feed the results back into the rules.</summary>
    public static class UnityNumbers
    {
        /// <summary>A point on the plane z = 0.</summary>
        public static Vector3 ToUnity(this Vec2 v) => new Vector3((float)v.X, (float)v.Y, 0);

        /// <summary>The nearest vector of floats.</summary>
        public static Vector3 ToUnity(this Vec3 v) => new Vector3((float)v.X, (float)v.Y, (float)v.Z);

        /// <summary>The nearest rotation of floats.</summary>
        public static Quaternion ToUnity(this Quat q) => new Quaternion((float)q.X, (float)q.Y, (float)q.Z, (float)q.W);
    }

    /// <summary>
    /// Draws coloured rectangles, so that a game can be played before it has any art. They are sprites, which need no asset or physics.
    /// Dispose of it in OnDisable: a reload of scripts would lose track of its objects.
    /// </summary>
    public sealed class Sketch : IDisposable
    {
        readonly List<SpriteRenderer> boxes = new List<SpriteRenderer>();
        Sprite? square;
        int used;

        /// <summary>Adds a rectangle to this frame. Later ones cover earlier ones.</summary>
        public void Box(Vec2 centre, Vec2 size, Color colour, Angle heading = default)
        {
            if (used == boxes.Count) boxes.Add(NewBox());
            SpriteRenderer box = boxes[used++];
            box.enabled = true;
            box.color = colour;
            box.transform.position = centre.ToUnity();
            box.transform.localScale = new Vector3((float)size.X, (float)size.Y, 1);
            box.transform.eulerAngles = new Vector3(0, 0, (float)heading.Degrees);
        }

        /// <summary>Ends a frame, and hides the rectangles of earlier ones.</summary>
        public void Show()
        {
            for (int i = used; i < boxes.Count; i++) boxes[i].enabled = false;
            used = 0;
        }

        /// <summary>Destroys its objects. It can be used again.</summary>
        public void Dispose()
        {
            foreach (SpriteRenderer box in boxes)
            {
                if (box != null) Object.Destroy(box.gameObject); // a scene that is closing may have destroyed it already
            }
            if (square != null) Object.Destroy(square);
            boxes.Clear();
            (square, used) = (null, 0);
        }

        SpriteRenderer NewBox()
        {
            Texture2D white = Texture2D.whiteTexture;
            if (square == null) square = Sprite.Create(white, new Rect(0, 0, white.width, white.height), new Vector2(0.5f, 0.5f), white.width);
            SpriteRenderer box = new GameObject("Sketch").AddComponent<SpriteRenderer>();
            box.sprite = square;
            box.sortingOrder = boxes.Count;
            return box;
        }
    }
}
